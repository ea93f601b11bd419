"""What any program needs: files, progress, parallel work, checks of arguments, arrays. Nothing here loads Numba."""
