"""`xlcoref bootstrap`: a resolver for a language without labels, from a labelled corpus in another language."""
