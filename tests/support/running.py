"""Run a model file through Vocant, or through llama.cpp."""

import numpy as np

from vocant.backends.devices import open_engine
from vocant.codecs.catalogue import vocoder_file
from vocant.loading import decoder_in
from vocant.networks.stored import transformer_shape
from vocant.networks.transformer import Transformer
from vocant.weights.gguf import ModelFile


class Runner:
    def __init__(self, path, engine_for=open_engine):
        file = ModelFile(path)
        with engine_for(file) as self.engine:
            self.network = Transformer(self.engine, transformer_shape(file))
            self.head = self.network.head(np.arange(self.network.shape.outputs))
        self.sequences = self.engine.sequences(self.network)

    def step(self, feeds):
        """Return the logits that follow each of {sequence: tokens}."""
        tokens = np.concatenate(list(feeds.values()))[:, None]
        states = self.sequences.extend(tokens, {name: len(feed) for name, feed in feeds.items()})
        return self.engine.numpy(self.head(states))

    def logits(self, tokens, singly=8):
        """Of every token. The last few come one by one, after a prompt in two pieces."""
        states = self.network(self.engine.array(tokens[:-singly, None]))
        name, cuts = object(), [len(tokens) // 3, *range(len(tokens) - singly, len(tokens))]
        steps = [self.step({name: feed}) for feed in np.split(tokens, cuts)]
        return np.concatenate([self.engine.numpy(self.head(states)), *steps[-singly:]])


def load_vocoder(path):
    return decoder_in(vocoder_file(path))


def llama_cpp_outputs(path, tokens, embeddings=0):
    """Return each token's logits, or so many channels of its embedding."""
    import llama_cpp as llama

    model = llama.llama_model_load_from_file(bytes(path), llama.llama_model_default_params())
    options = llama.llama_context_default_params()
    options.n_threads = options.n_threads_batch = 1
    options.embeddings, options.pooling_type = bool(embeddings), llama.LLAMA_POOLING_TYPE_NONE
    options.type_k = options.type_v = llama.GGML_TYPE_F32
    options.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
    context, batch = llama.llama_init_from_model(model, options), llama.llama_batch_init(512, 0, 1)
    batch.n_tokens = len(tokens)
    for at, token in enumerate(tokens):
        batch.token[at], batch.pos[at], batch.logits[at] = int(token), at, True
        batch.n_seq_id[at], batch.seq_id[at][0] = 1, 0
    assert (llama.llama_encode if embeddings else llama.llama_decode)(context, batch) == 0
    width = embeddings or llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(model))
    outputs = (llama.llama_get_embeddings if embeddings else llama.llama_get_logits)(context)
    result = np.ctypeslib.as_array(outputs, (len(tokens), width)).copy()
    llama.llama_batch_free(batch)
    llama.llama_free(context)
    llama.llama_model_free(model)
    return result


def requantise(source, target, kind):
    import llama_cpp as llama

    options = llama.llama_model_quantize_default_params()
    options.ftype = getattr(llama, f"LLAMA_FTYPE_MOSTLY_{kind}")
    assert llama.llama_model_quantize(bytes(source), bytes(target), options) == 0
    return target


def error(got, wanted):
    """The size of the difference, as a share of the size of what is wanted."""
    assert got.shape == wanted.shape
    return np.linalg.norm(got - wanted) / np.linalg.norm(wanted)
