"""Tiny models with real architectures and tokenizers, made on the spot."""

import random
from itertools import islice

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from mmice.language import lexicon

GOOD = ["good", "great", "wonderful", "beautiful", "perfect"]
BAD = ["bad", "dull", "terrible", "boring", "awful"]
THINGS = ["film", "story", "plot", "music", "ending", "cast", "book", "show"]
TAILS = ["", " today", " at the end", " in my opinion", " for the most part", " all the time"]
SPECIAL = ["<pad>", "</s>", "<unk>", "<s>", "<mask>"]
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
TOKEN_IDS = {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 3}


def reviews(count, seed=0):
    """(text, 1 if it praises)"""
    pick = random.Random(seed).choice
    labels = [pick((0, 1)) for _ in range(count)]
    subjects = (f"{pick(['The', 'This', 'That'])} {pick(THINGS)} {pick(['is', 'was'])}" for _ in labels)
    return [(f"{next(subjects)} {pick((BAD, GOOD)[label])}{pick(TAILS)}.", label) for label in labels]


def tokenizer(languages=("en",), sentinel=None, limit=64):
    """Common words are one token each, and other words are spelt out. T5's kind has sentinels and no mask."""
    known = [word for language in languages for word in islice(lexicon(language), 500)]
    whole = dict.fromkeys([*known, *GOOD, *BAD, *THINGS, "opinion", "The", "This", "That"])
    letters = "▁abcdefghijklmnopqrstuvwxyzáéíóúñABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,!?'"
    pieces = [(token, 0.0) for token in SPECIAL] + [(f"▁{word}", -2.0) for word in whole]
    pieces += [(letter, -5.0) for letter in letters]
    pieces += [(sentinel.format(at), 0.0) for at in reversed(range(100))] if sentinel else []
    backend = Tokenizer(models.Unigram(pieces, unk_id=2))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    backend.post_processor = processors.TemplateProcessing(
        single="$A </s>" if sentinel else "<s> $A </s>",
        pair="<s> $A </s> $B:1 </s>:1",
        special_tokens=[("<s>", 3), ("</s>", 1)],
    )
    names = dict(zip(("pad_token", "eos_token", "unk_token", "bos_token", "mask_token"), SPECIAL, strict=True))
    if sentinel:
        del names["mask_token"]
    return transformers.TokenizersBackend(tokenizer_object=backend, model_max_length=limit, **names)


def config(family, vocabulary, **more):
    sizes = {
        "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
        "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 2},
        "bart": {
            "d_model": 32,
            **{
                f"{side}_{name}": size
                for side in ("encoder", "decoder")
                for name, size in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 64))
            },
            "decoder_start_token_id": 1,
        },
        **dict.fromkeys(
            ("t5", "mt5"),
            {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0},
        ),
    }.get(family, SIZES)
    return transformers.AutoConfig.for_model(family, vocab_size=len(vocabulary), **TOKEN_IDS | sizes | more)


def save(folder, auto_class, family, vocabulary=None, teach=None, **more):
    vocabulary = vocabulary or tokenizer()
    torch.manual_seed(0)
    model = auto_class.from_config(config(family, vocabulary, **more))
    if teach:
        optimizer = torch.optim.Adam(model.parameters(), 3e-3)
        for step in range(200):
            texts, labels = zip(*reviews(16, step), strict=True)
            teach(model, vocabulary(list(texts), padding=True, return_tensors="pt"), torch.tensor(labels)).backward()
            optimizer.step()
            optimizer.zero_grad()
    model.save_pretrained(folder)
    vocabulary.save_pretrained(folder)
    return folder


def classifier(folder, family="bert", **more):
    return save(folder, transformers.AutoModelForSequenceClassification, family, **more)


def to_classify(model, inputs, labels):
    return model(**inputs, labels=labels).loss


def to_find_both(model, inputs, labels):
    """Praise and blame as separate labels, and a third that is never on."""
    return model(**inputs, labels=torch.stack([labels, 1 - labels, 0 * labels], 1).float()).loss


def to_unmask(model, inputs, _):
    hidden = (torch.rand(inputs.input_ids.shape) < 0.25) & (inputs.input_ids >= len(SPECIAL))
    masked = inputs.input_ids.masked_fill(hidden, SPECIAL.index("<mask>"))
    return model(masked, inputs.attention_mask, labels=inputs.input_ids.masked_fill(~hidden, -100)).loss
