"""Results in, figures out: Plotly charts, and shapes that the browser only draws and animates."""
