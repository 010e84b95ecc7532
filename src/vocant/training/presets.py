"""What a recipe is where the user does not say: for a new model, or for adapting one."""

from vocant.codecs.decoders import has_decoder
from vocant.errors import VocantError
from vocant.families.valle import design
from vocant.training.data.dataset import Dataset
from vocant.training.recipe import STAGES, Recipe, Settings, merged, validated
from vocant.weights.gguf import ModelFile

SIZES = ("layers", "width", "heads", "hidden")
ARCHITECTURE = ("layout", "backbone", "networks", "hears_every", "prompt_seconds")


def _upstream(width: int, heads: int, layers: int) -> Settings:
    stage: Settings = {
        "width": width,
        "heads": heads,
        "layers": layers,
        "steps": 200_000,
        "epochs": 100,
    }
    stage |= {"accumulation": 8, "dropout": 0.1, "recompute": width >= 1_024}
    network = stage | {"optimiser": "adamw", "learning_rate": 3.25e-4, "weight_decay": 0.01}
    design = {"layout": "plain", "backbone": "transformer", "prompt_seconds": 3}
    return design | {"ar": network, "nar": network}


PRESETS: dict[str, Settings] = {
    "tiny": {
        "ar": {"layers": 4, "hidden": 512, "steps": 2_000, "epochs": 20},
        "nar": {"layers": 3, "hidden": 512, "steps": 1_000, "epochs": 20},
    },
    "quarter": _upstream(256, 4, 12),
    "half": _upstream(512, 8, 12),
    "full": _upstream(1_024, 16, 12),
    "double": _upstream(1_024, 16, 24),
    "codec": {"layout": "none"},
}
BUILTIN_DESIGN = {"layout": "words", "networks": "one-pass", "hears_every": 2}
NEW_DECODER = {"decoder": {"layers": 5, "hidden": 576, "steps": 2_500}}
KNOWN_DECODER = {"decoder": {"steps": 400, "epochs": 20, "learning_rate": 1.5e-3}}
ADAPTING_VALLE = {
    "ar": {"steps": 1_000, "epochs": 4, "learning_rate": 1e-3, "warm_up": 0.05},
    "nar": {"steps": 1_000, "epochs": 8, "learning_rate": 1e-3, "warm_up": 0.05},
}
# On less, an AR network forgets how to say other words, so a separate NAR one sets the voice alone.
# A one-pass NAR network cannot: it stays near the first codes.
FEWEST_AR_MINUTES = 30
ADAPTING_OUTETTS = {
    "ar": {"steps": 1_000, "epochs": 3, "optimiser": "adamw", "learning_rate": 3e-5}
    | {"weight_decay": 0.0, "warm_up": 0.05, "batch": 1_024, "accumulation": 4, "recompute": True}
}
LORA = {"ar": {"learning_rate": 3e-4}}


def _suits_builtin_design(given: Settings) -> bool:
    return all(given.get(key) in (None, BUILTIN_DESIGN[key]) for key in ("layout", "networks"))


def recipe_for(given: Settings, data: Dataset, base: ModelFile | None) -> Recipe:
    """Fill the user's settings in from a preset, or from what suits adapting this model."""
    settings = {key: value for key, value in given.items() if key not in ("preset", "from")}
    decoder = KNOWN_DECODER if base or has_decoder(data.codec) else NEW_DECODER
    if base is None:
        if (preset := str(given.get("preset", "tiny"))) not in PRESETS:
            raise VocantError(f"the preset must be one of {', '.join(PRESETS)}, not {preset!r}")
        defaults = merged(decoder, PRESETS[preset])
        if data.shape.kind == "harmonic" and preset == "codec":
            raise VocantError(f"there is nothing to train: {data.codec.path} needs no network")
        if data.shape.kind == "harmonic" and preset == "tiny" and _suits_builtin_design(given):
            defaults |= BUILTIN_DESIGN
        recipe = validated(Recipe, merged(defaults, settings))
    else:
        if base.architecture == design.ARCHITECTURE:
            defaults = merged(decoder, ADAPTING_VALLE)
            separate = design.Design.of(base).networks == "separate"
            separate &= "nar.token_embd.weight" in base.tensors
            if separate and data.minutes < FEWEST_AR_MINUTES and "tasks" not in settings:
                defaults["ar"] = defaults["ar"] | {"steps": 0}
        else:
            lora = LORA if settings.get("lora") else {}
            defaults = merged(decoder, ADAPTING_OUTETTS, lora, {"layout": "outetts"})
        recipe = validated(Recipe, merged(defaults, settings))
        fixed = [key for key in ("preset", *ARCHITECTURE) if key in given]
        fixed += [f"{s}.{key}" for s in STAGES for key in SIZES if key in given.get(s, {})]
        if fixed:
            raise VocantError(f"{fixed[0]} cannot be set: --from takes it from the model")
    if recipe.lora and not (base and recipe.layout == "outetts"):
        raise VocantError("LoRA is for fine-tuning an OuteTTS: name one with --from")
    if recipe.layout in ("outetts", "none") and (
        idle := {"backbone", "networks", "hears_every", "tasks"} & given.keys()
    ):
        raise VocantError(f"{min(idle)} can be set only for a VALL-E")
    return recipe
