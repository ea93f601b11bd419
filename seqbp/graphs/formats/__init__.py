"""Reading and writing networks and their evidence. A format is a module with `parse` and `render`, listed in `paths`."""
