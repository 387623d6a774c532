"""These results exist only for matched sets, a random intercept or imputation."""
