"""Teach editors and predictors with LoRA, and save them as presets."""
