"""Behavioural cloning: an actor learns to predict the recorded actions."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from skat_env.errors import SkatError, whole_number
from skat_env.files import user_path
from skat_env.game import Ruleset
from skat_env.game.seeds import derive_seed
from skat_env.tensors import as_tensor
from skat_training.config import Config
from skat_training.config.reading import read_given
from skat_training.config.settings import typed_keys
from skat_training.errors import DivergedError
from skat_training.imitation.examples import Corpus, first_ruleset
from skat_training.machine.device import Device, device_for, pick_device, tuned
from skat_training.machine.distributed import Team
from skat_training.machine.signals import noting_signals
from skat_training.networks import new_actor
from skat_training.networks.inputs import actor_outputs
from skat_training.ppo.auxiliary import AuxiliaryLoss
from skat_training.ppo.league import ActorBot
from skat_training.ppo.soap import Optimizer, descend
from skat_training.ppo.update import DRIFT_PENALTY, ignore_the_match
from skat_training.run.folder import as_run_folder
from skat_training.run.loop import STOP_NOTICE
from skat_training.run.monitor import progress_bar
from skat_training.run.starting import checked_exporter, fresh_start, inputs_of, with_inputs_game

_MINIBATCH = 512
_MOST_EPOCHS = 8  # More only memorise.
_ENOUGH_DECISIONS = 4_000_000
_USED_SETTINGS = {
    *("actor", "actor_args", "frame_layers", "option_layers", "order_features", "init_from", "seed"),
    *("ruleset", "hidden_cards_weight", "extra_loss"),
    *("optimizer", "learning_rate", "final_learning_rate", "max_grad_norm", "threads", "mixed_precision"),
    *("critic", "critic_args", "critic_layers"),  # PPO uses them if it resumes the folder.
}
_HARMLESS_SETTINGS = {"processes": 1, "eval_every": 0, "final_eval_deals": 0}


@dataclass(frozen=True)
class Accuracy:
    decisions: int
    accuracy: float
    """How often the clone's best action is the recorded one."""


@dataclass(frozen=True)
class Imitation:
    ruleset: str
    games: int
    skipped: dict[str, int]
    """The lines that gave no game, by reason."""
    decisions: int
    """Those learned from. Forced moves count nowhere."""
    epochs: int
    held_out: dict[str, Accuracy]
    """By phase, and for `all`; empty if no game was held out."""
    is_finished: bool
    """False if a signal stopped the learning."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def imitate(
    files: str | Path | Iterable[str | Path],
    out: str | Path,
    config: Config | str | Path | None = None,
    *,
    changes: Mapping[str, Any] | None = None,
    players: Iterable[str] | None = None,
    min_rating: float | None = None,
    epochs: int | None = None,
    held_out: float = 0.1,
    device: torch.device | str = "auto",
    overwrite: bool = False,
) -> Imitation:
    """Clone the play in record files into the run folder `out`, which is then a bot and an `init_from`.

    The config gives the actor, the seed and the optimiser's settings, and the ruleset for ISS games. An
    actor's `hidden_cards` learn too. Its `values` do not, since they would estimate the rewards of PPO.
    """
    paths = [*map(user_path, [files] if isinstance(files, str | os.PathLike) else files)]
    _check_arguments(paths, epochs, held_out)
    folder, target, given = as_run_folder(out), pick_device(device), read_given(config)
    _refuse_ppo_settings(changes or {})
    changes = with_inputs_game(given, changes or {})
    settings = given.config(changes)
    if (recorded := first_ruleset(paths, settings.rules)) is not settings.rules:
        if given.named_ruleset(changes):
            raise SkatError(f"the records are of the ruleset {recorded.name}, not {settings.ruleset}")
        settings = given.config(changes := changes | {"ruleset": recorded.name})
    folder.check_free(overwrite, [*paths, *inputs_of(given, settings)])
    start = fresh_start(settings, given.chosen(settings.ruleset, changes))
    settings = start.config
    exporter = checked_exporter(start, target, ("actor",))
    corpus = Corpus(paths, settings.rules, players, min_rating, held_out)
    epochs = epochs or min(_MOST_EPOCHS, 1 + _ENOUGH_DECISIONS // corpus.decisions)

    with folder.locked(), tuned(target, settings.threads), noting_signals(STOP_NOTICE) as is_signalled:
        actor, machine = new_actor(settings, start.actor).to(target), device_for(target, settings)
        began = time.perf_counter(), time.process_time()
        auxiliary = AuxiliaryLoss(settings, actor)
        is_finished = _learn(actor, auxiliary, corpus, epochs, settings, machine, is_signalled)
        start.seconds, start.cpu_seconds = time.perf_counter() - began[0], time.process_time() - began[1]
        accuracies = _accuracies(ActorBot(actor, machine), corpus, settings.rules)
        result = Imitation(
            settings.ruleset,
            corpus.games,
            dict(corpus.skipped),
            corpus.decisions,
            epochs,
            accuracies,
            is_finished,
        )
        start.actor, start.has_learned_belief = actor.state_dict(), auxiliary.has_learned_belief
        policy = exporter.policy_bytes(start, actor, imitation=result.to_dict())
        folder.check_free(overwrite)
        folder.begin(settings, given.values(settings.ruleset, {}))
        folder.save(start, policy)
    return result


def _check_arguments(paths: list[Path], epochs: int | None, held_out: float) -> None:
    if epochs is not None:
        whole_number("epochs", epochs, 1, 10**6)
    if not 0 <= held_out < 1:
        raise SkatError(f"the held-out share must be at least 0 and below 1, not {held_out!r}")
    for path in paths:
        if not path.is_file():  # A pipe could be read only once.
            raise SkatError(f"there is no record file at {path}")


def _refuse_ppo_settings(changes: Mapping[str, Any]) -> None:
    for name in sorted(typed_keys(changes)):
        if name in Config.model_fields.keys() - _USED_SETTINGS and changes[name] != _HARMLESS_SETTINGS.get(
            name
        ):
            hint = "; use --epochs" if name in ("epochs", "iterations") else ""
            raise SkatError(f"{name} would have no effect: it is a setting of PPO, not of imitation{hint}")


def _learn(
    actor: nn.Module,
    auxiliary: AuxiliaryLoss,
    corpus: Corpus,
    epochs: int,
    config: Config,
    device: Device,
    is_signalled: Callable[[], bool],
) -> bool:
    """Return whether all epochs were done. The learning rate falls as it does in PPO."""
    optimizer = Optimizer([*actor.parameters()], rotate=config.optimizer == "soap")
    generator = np.random.default_rng(derive_seed(config.seed, "imitation"))
    minibatches = (each for _ in range(epochs) for each in corpus.minibatches(_MINIBATCH, generator))
    seen, total = 0, epochs * corpus.decisions
    actor.train()
    with progress_bar() as bar, device.own_randomness(int(generator.integers(2**63))):
        task = bar.add_task("", total=total, status="decisions")
        for batch in minibatches:
            outputs, tables = actor_outputs(actor, batch.views, device), as_tensor(batch.tables)
            logits, actions = outputs["logits"], device.send(batch.actions)
            loss, ones = nn.functional.cross_entropy(logits, actions), logits.new_ones(len(logits))
            loss = loss + DRIFT_PENALTY * logits.logsumexp(dim=1).square().mean()
            loss = loss + auxiliary.belief_term(outputs, tables, ones)[0]
            if auxiliary.extra_loss:
                loss = loss + auxiliary.extra_term(outputs, tables, actions, ones, ones.clone(), seen / total)
            rate = np.interp(seen, [0, total], [config.learning_rate, config.final_learning_rate])
            descend(loss, [actor], optimizer, float(rate), config.max_grad_norm, Team())
            if not torch.isfinite(loss):
                raise DivergedError("the loss")
            bar.update(task, completed=(seen := seen + len(actions)))
            if is_signalled():
                break
    actor.eval()
    if not corpus.has_matches:
        ignore_the_match(actor)
    return not is_signalled() or seen == total


def _accuracies(clone: ActorBot, corpus: Corpus, ruleset: Ruleset) -> dict[str, Accuracy]:
    counts: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    for views, actions, _ in corpus.held_out:
        phases = np.array(ruleset.phase_names)[views["public"]["phase"]]
        is_hit = clone.act_batch(views) == actions
        counts.update(phases.tolist(), all=len(actions))
        hits.update(phases[is_hit].tolist(), all=int(is_hit.sum()))
    names = (name for name in (*ruleset.phase_names, "all") if counts[name])
    return {name: Accuracy(counts[name], hits[name] / counts[name]) for name in names}
