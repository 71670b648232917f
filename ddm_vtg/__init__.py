"""Find the moment in a video that a sentence describes, and say how sure the answer is."""
