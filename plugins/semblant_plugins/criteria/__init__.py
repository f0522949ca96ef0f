"""The criteria of Vasconcelos and Lippman: a file for each, with a class for each density family.

Equations and sections are those of "A Unifying View of Image Similarity". q is the query's
density and p a stored image's.
"""
