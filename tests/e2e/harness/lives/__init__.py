"""The scenarios, called lives, in which test_crashes.py kills Paddock.

A life is a generator. It yields each deed of a user: files to merge, a command, or a function. Then
it checks the result. It is lived many times on one host, and `turn` counts them from 0.
"""
