"""A scene is one validated, versioned value that says what to run. Links and files store it."""
