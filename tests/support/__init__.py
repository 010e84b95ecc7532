import os

import torch

# Triton reads this when it is imported, which transformers brings about.
os.environ["TRITON_INTERPRET"] = str(int(not torch.cuda.is_available()))
