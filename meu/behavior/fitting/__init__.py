"""Maximum-likelihood fits of the models in `meu.behavior.models`, and their comparison."""
