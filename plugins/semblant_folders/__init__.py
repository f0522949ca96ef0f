"""Folders on this machine as a source of pictures, and what their files say of them."""
