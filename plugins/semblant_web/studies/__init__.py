"""Running a study: its plan and link, its participants, and what each of them is asked."""
