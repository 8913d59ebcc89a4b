"""MatrixSetDiag on a GPU. The modules `before` and `after` take and return device arrays."""
