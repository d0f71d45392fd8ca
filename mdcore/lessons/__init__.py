"""Lessons: text files with scenes. docs/teaching.md describes their format."""
