"""Results that only matched sets, a random intercept or imputation have."""
