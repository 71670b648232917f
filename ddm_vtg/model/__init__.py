"""The DDM-VTG network: similarity inputs, fusion blocks, heads and the evidential maths."""
