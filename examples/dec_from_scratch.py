"""DEC in one sitting, on scikit-learn's 8×8 digits: python examples/dec_from_scratch.py"""

import torch
from sklearn.datasets import load_digits
from torch import Tensor, nn

from declab.equations import kl_divergence, mean_squared_error, sharpened_target, soft_assignment

K, BATCH = 10, 256
torch.manual_seed(0)
digits = load_digits()
x = torch.tensor(digits.data, dtype=torch.float32) / 16  # (n, 64)
truth = torch.tensor(digits.target)  # only ever used to print a score

encoder = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10))
decoder = nn.Sequential(nn.Linear(10, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 64))


def purity(labels: Tensor) -> float:
    """The share of samples that are their cluster's most common digit."""
    return float(sum(truth[labels == j].bincount(minlength=K).max() for j in range(K)) / len(x))


def kmeans(z: Tensor) -> tuple[float, Tensor]:
    """The summed distance to the nearest centroid, and the centroids."""
    centroids = z[torch.randperm(len(z))[:K]]
    for _ in range(30):
        members = nn.functional.one_hot(torch.cdist(z, centroids).argmin(dim=1), K).float()  # (n, K)
        centroids = members.T @ z / members.sum(dim=0).clamp_min(1)[:, None]
    return float(torch.cdist(z, centroids).amin(dim=1).sum()), centroids


# 1. Pretrain a denoising autoencoder, so that the codes z describe the images.
optimiser = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], lr=2e-3)
for _ in range(1000):
    batch = x[torch.randint(len(x), (BATCH,))]
    optimiser.zero_grad()
    mean_squared_error(decoder(encoder(nn.functional.dropout(batch, 0.2))), batch).backward()
    optimiser.step()

# 2. Place the centroids μ by k-means on the codes. The decoder is not needed again.
mu = nn.Parameter(min((kmeans(encoder(x).detach()) for _ in range(20)), key=lambda found: found[0])[1])  # (K, 10)
labels = soft_assignment(encoder(x), mu).argmax(dim=1)
print(f"autoencoder + k-means: purity {purity(labels):.3f}")

# 3. Sharpen Q into the target P, hold P, and train Q towards it. Stop when the labels settle.
optimiser = torch.optim.Adam([*encoder.parameters(), mu], lr=1e-3)
for _ in range(30):
    p = sharpened_target(soft_assignment(encoder(x), mu).detach())  # (n, K), from all the data
    for _ in range(30):
        rows = torch.randint(len(x), (BATCH,))
        optimiser.zero_grad()
        kl_divergence(p[rows], soft_assignment(encoder(nn.functional.dropout(x[rows], 0.2)), mu)).backward()
        optimiser.step()
    previous, labels = labels, soft_assignment(encoder(x), mu).argmax(dim=1)
    if (labels != previous).float().mean() < 0.001:
        break
print(f"DEC: purity {purity(labels):.3f}")
