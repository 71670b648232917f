"""Make the data folder from the shipped labels, and the bundled checkpoints from the data folder."""
