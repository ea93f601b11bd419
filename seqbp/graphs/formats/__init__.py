"""Files of networks and evidence. A format is a module with `parse` and `render`, listed in `paths`."""
