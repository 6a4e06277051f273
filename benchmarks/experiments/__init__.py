"""The experiments of the H-TKRIMP chapter and of the kDCI paper, on this engine."""
