"""The audit trail: checkpoints, proofs, bundles, their verification, and what auditors look for."""
