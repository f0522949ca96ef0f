"""Choosing what each participant is asked. Pictures go by their index in the study, from 0."""
