"""Deep networks trained by mirror descent. docs/deep.md is the manual."""
