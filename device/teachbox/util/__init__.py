"""Small helpers that know nothing of classifying."""
