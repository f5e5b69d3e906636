"""Every kind and kernel, dense and sparse, small and large, on generated rows."""
