"""What spans the analyses: their list, and scoring with any model."""
