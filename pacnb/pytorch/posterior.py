"""A Gaussian posterior over a module, which the user trains, and its certificate (Theorem 20.1)."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pacnb import checks, guards
from pacnb.certificate import Certificate, amend
from pacnb.divergences import kl_gaussian
from pacnb.gibbs import sampled_certificate
from pacnb.pytorch.objective import as_numpy
from pacnb.pytorch.prior import Prior
from pacnb.rows import Rows
from pacnb.streams import stream


class GaussianModule(nn.Module):
    r"""A Gaussian posterior over the weights of a module. Each call draws a new network.

    .. math:: \theta_j = \theta_{0j} + \sigma_{0j} z_j, \qquad z_j \sim N(s_j, e^{2 r_j})

    The prior is centred on the module's present weights :math:`\theta_0`, and under it each
    :math:`z_j` is standard normal. The posterior starts there. Train its two parameters,
    :math:`s` and :math:`r`, in your own loop, and then call `certify`.

    Parameters
    ----------
    module : torch.nn.Module
        The network. It is copied, and never changed. It must not have seen the rows that you will
        certify on.
    sigma : float or dict
        The prior's standard deviation :math:`\sigma_0`: one number, or one for each trainable
        parameter, by its name in ``module.named_parameters()``.

    Attributes
    ----------
    shift : torch.nn.Parameter
        The vector :math:`s`. It is in units of the prior's σ, so Adam wants a rate near 0.05.
    log_ratio : torch.nn.Parameter
        The vector :math:`r`: the logarithm of each weight's σ over the prior's.

    Notes
    -----
    This is the posterior of Chapter 20. The copy always runs as in eval mode: dropout is off, and
    batch normalisation keeps the statistics that it came with. Buffers and frozen parameters stay
    as they were, and a tied weight is drawn once. The prior is part of the ``state_dict``.

    Examples
    --------
    >>> import torch
    >>> from pacnb.pytorch import GaussianModule
    >>> model = GaussianModule(torch.nn.Linear(3, 2), sigma=0.1)
    >>> row = torch.ones(1, 3)
    >>> model(row).shape, torch.equal(model(row), model(row)), model.kl().item()
    (torch.Size([1, 2]), False, 0.0)
    """

    def __init__(self, module: nn.Module, sigma: float | Mapping[str, float]) -> None:
        super().__init__()
        self.prior = Prior(module, sigma)
        zeros = self.prior.sigma.new_zeros(sum(self.prior.sizes.values()))
        self.shift, self.log_ratio = nn.Parameter(zeros), nn.Parameter(zeros.clone())

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Draw one network, from PyTorch's random numbers, and call it.

        Parameters
        ----------
        *args, **kwargs
            What the module takes.

        Returns
        -------
        tensor
            What the module returns, with gradients by the reparameterisation trick.
        """
        shift, log_ratio = self._widened()
        return self.prior(shift + log_ratio.exp() * torch.randn_like(shift), args, kwargs)

    def kl(self) -> Tensor:
        r"""The KL divergence from the prior, by Lemma 6.2 of the book.

        .. math:: \frac12 \sum_j \big( s_j^2 + e^{2 r_j} - 1 - 2 r_j \big)

        Returns
        -------
        tensor
            The KL in nats, with gradients. `certify` computes it again in double precision.
        """
        shift, log_ratio = self._widened()
        return (shift**2 + torch.expm1(2 * log_ratio) - 2 * log_ratio).sum() / 2

    def predict(self, X: Any, *, random_state: Any = None) -> Any:
        """The certified Gibbs classifier: a new network from the posterior labels each row.

        Parameters
        ----------
        X
        random_state : int, generator or None
            The same seed and the same `X` give the same labels. Other rows get other draws.

        Returns
        -------
        array
            The class of each row.
        """
        X = self._inputs(X)
        draws = self._draws(stream(random_state, "predict", as_numpy(X).tobytes()))
        return np.array([self.prior.labels(next(draws), row[None])[0] for row in X], int)

    def certify(
        self,
        X: Any,
        y: Any,
        delta: float = 0.05,
        *,
        prior_rows: Any = None,
        designs: int = 1,
        draws: int = 10_000,
        rows: int = 32,
        independent: bool = False,
        random_state: Any = 0,
    ) -> Certificate:
        """Certify the Gibbs risk of the posterior as it is now, on the rows that trained it.

        It draws networks, scores each on a few random rows, and calls `pacnb.sampled_certificate`,
        which gives the formula. The draws do not depend on PyTorch's seed.

        Parameters
        ----------
        X
        y : tensor or array
            The class of each row, numbered from 0. The highest score wins. A single score is a
            logit, and means class 1 if it is positive.
        delta
        prior_rows : 0 or array of bool, optional
            For a module that was trained before it was wrapped: a mask of the rows that it saw
            then, made without looking at the rows. They are neither scored nor counted. Pass 0 if
            it saw none of them.
        designs : int
            The number K of tries (modules, values of `sigma`, checkpoints or seeds) that you
            listed **before seeing the rows**, and of which you will keep the best. Each gets δ/K.
        draws, rows : int
            How many networks the Monte Carlo estimate draws, and on how many rows it scores each.
        independent, random_state

        Returns
        -------
        Certificate
            For `predict`, and equally for the expected error of a call of this module.

        Raises
        ------
        ValueError
            If the module seems to have been trained before it was wrapped, and `prior_rows` is not
            given; if a row's scores depend on anything but the row and the weights; or if
            neighbouring rows are alike.

        Notes
        -----
        This is Theorem 20.1 of the book, for i.i.d. rows. If some are equal, the posterior is also
        certified on the distinct rows of which the prior saw no copy, and the larger certificate
        is given.
        """
        delta, designs = checks.one_confidence(delta), checks.one_count("designs", designs)
        draws, rows = checks.one_count("draws", draws), checks.one_count("rows", rows)
        sample, X = Rows.of(as_numpy(X), as_numpy(y), independent=independent), self._inputs(X)
        seen, kl_div = np.asarray(as_numpy(prior_rows)), kl_gaussian(*self._exact())
        seen = np.zeros(len(X), bool) if seen.ndim == 0 and not seen else seen
        if seen.dtype != bool or seen.shape != (len(X),) or seen.all():
            raise ValueError(f"prior_rows must be 0, or {len(X)} booleans that leave some rows out")
        scored, rng = np.flatnonzero(~seen), stream(random_state, "module")
        networks, some = self._draws(rng), rng.permutation(scored)[:2000]
        classes = self.prior.checked_classes(next(networks), X[rng.choice(scored, 64)])
        y = checks.in_range("y", sample.y, 0, classes - 1)
        if prior_rows is None and self.prior.has_learnt(X[some], y[some], rng):
            raise ValueError(
                "the module seems to have been trained before it was wrapped: it has trained or "
                "frozen weights, gradients or batch statistics, or it predicts these rows too "
                "well. A prior must not have seen the certified rows. Wrap a fresh module, or name "
                "the rows that it saw in prior_rows. If it saw none of them, pass prior_rows=0."
            )
        # No refit can confirm an order here, so this test alone must keep to `guards.LEVEL`.
        if not independent and guards.neighbours_are_alike(sample, z=4.5):
            raise ValueError(
                "the rows do not look independent: neighbours are alike. If several belong to one "
                "subject, keep one of each. If they were merely sorted, pass independent=True."
            )

        def certify(at: Any) -> Certificate:
            picks = rng.choice(scored[at], (draws, rows))
            risks = [np.mean(self.prior.labels(next(networks), X[i]) != y[i]) for i in picks]
            return sampled_certificate(risks, kl_div, len(at), delta, designs=designs)

        found = guards.under_both_readings(sample.take(scored, seen), certify)
        note = "The prior, which is the module as it was wrapped, must not have seen those rows."
        note += f" It pays for the best of {designs:,} designs, listed beforehand." * (designs > 1)
        return amend(found, note, parameters={"prior_rows": int(seen.sum())})

    def _widened(self) -> list[Tensor]:
        """Half precision is too coarse for the noise, and too short for the sum of the KL."""
        wide = torch.promote_types(self.shift.dtype, torch.float32)
        return [self.shift.to(wide), self.log_ratio.to(wide)]

    def _exact(self) -> tuple[Any, Any]:
        """The means and standard deviations of z, for a certificate's draws and its KL alike."""
        shift = checks.finite("the posterior's shift", as_numpy(self.shift))
        return shift, np.exp(checks.finite("the posterior's log_ratio", as_numpy(self.log_ratio)))

    def _draws(self, rng: np.random.Generator) -> Iterator[Any]:
        mean, sigma = self._exact()
        while True:
            yield mean + sigma * rng.standard_normal(len(mean))

    def _inputs(self, X: Any) -> Tensor:
        real, given = checks.finite("X", as_numpy(X)), np.asarray(as_numpy(X))
        if given.dtype.kind in "biu":
            return torch.tensor(given.copy())
        if not (found := torch.tensor(real.copy(), dtype=self.shift.dtype)).isfinite().all():
            raise ValueError(f"X holds a number that is too large for {found.dtype}; rescale it")
        return found
