"""The default recipe's encoders, which every tool in a comparison draws on."""

from study.recipe.encoders import ENCODERS


def encoders_by_size(english: bool) -> dict[str, str]:
    return {encoder.size: encoder.name for encoder in ENCODERS if encoder.is_english == english}
