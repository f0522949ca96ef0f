"""How far the subjects of a study agree, and so how well anything can agree with them."""
