"""The result folder: written whole or not at all, and reopened without solving anything."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from netdesign.inputs.network_data import NetworkData
from netdesign.model.programs import build_program
from netdesign.results import format1, guarding, reporting
from netdesign.results.guarding import INPUTS, SUMMARY
from netdesign.results.result import ResultData, Run
from netdesign.results.solved_network import network_arrays, prefixed, solved_network
from networks.errors import InputError
from networks.staging import left_behind, staged_folder
from networks.stored.doubts import NOTES_FILE, notes_table
from networks.stored.folder import read_network, write_network
from networks.tables import write_csv
from solvers.control import Step

SOLUTION = "solution.npz"
_RUN = ("solver", "seed", "gamma", "time_limit", "solve_seconds", "stop", "iterations", "selection")
_FIGURES = ("upper_bound", "penalised_objective", "follower_gap")  # which JSON cannot hold if infinite
_DAMAGE = (FileNotFoundError, IsADirectoryError, KeyError, TypeError, ValueError, EOFError, BadZipFile)


def save_result(result: ResultData, folder: Path, pages: Mapping[str, str]) -> None:
    network = result.network
    with staged_folder(
        folder, partial(guarding.may_replace, network=network), guarding.saved_files(folder)
    ) as staged:
        for name, table in (result.tables | {"history": result.history}).items():
            write_csv(table, staged / f"{name}.csv")
        write_network(network.tables, staged / INPUTS)
        write_csv(notes_table(network.tables.notes), staged / INPUTS / NOTES_FILE)  # even if there are none
        np.savez(staged / SOLUTION, **_arrays(result))
        for name, page in pages.items():
            (staged / name).write_text(page, encoding="utf-8")
        text = json.dumps(reporting.summary(result), indent=2, allow_nan=False, ensure_ascii=False)
        (staged / SUMMARY).write_text(text + "\n", encoding="utf-8")
        guarding.write_checksums(staged, folder, network)
        guarding.keep_earlier(folder, staged, network)


def read_result(folder: Path) -> ResultData:
    summary = guarding.read_summary(folder)
    if summary is None:
        remedy = left_behind(folder) or "Give a folder that design or evaluate wrote."
        raise InputError(f"{folder} is not a netdesign result. {remedy}")
    try:
        guarding.require_intact(folder, SOLUTION)
        with np.load(folder / SOLUTION) as arrays:
            network = _network(folder, arrays, summary)
            program = build_program(network)
            design, no_build = (program.restored(prefixed(arrays, case)) for case in ("design", "no_build"))
            if "capacity" in arrays:  # as format 1 has it
                design = design._replace(design=arrays["capacity"])
            history = tuple(map(Step._make, arrays["history"].tolist()))
            figures = dict(zip(_FIGURES, arrays["figures"][-len(_FIGURES) :].tolist(), strict=True))
            told = json.loads(arrays["run"].tobytes()) if "run" in arrays else summary
            run = Run(**{name: told[name] for name in _RUN if name in told} | figures, history=history)
            cases = (f"stage{number}" for number in range(1, len(network.settings.stage_capital)))
            earlier = (program.restored(prefixed(arrays, case)) for case in cases)
            stages = (*earlier, design) if network.settings.stages and run.selection else ()
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{folder} is damaged or incomplete ({error}). Design it again.") from error
    return ResultData(network, program, design, no_build, run, stages)


def _network(folder: Path, arrays: Mapping[str, Any], summary: Mapping[str, Any]) -> NetworkData:
    is_format_1 = "capacity" in arrays
    edited = [] if is_format_1 else guarding.edited_inputs(folder)
    if not edited:
        tables = replace(read_network(folder / INPUTS), path=str((folder / INPUTS).resolve()))
        if not is_format_1:
            return solved_network(tables, arrays)
        if network := format1.solved_network(tables, arrays, summary):
            return network
    design = folder / ("lines.csv" if "design_line_id" in arrays else "links.csv")
    raise InputError(
        f"{folder / (edited[0] if edited else INPUTS)} has changed since this result was saved, so its "
        f"figures no longer apply. Evaluate {design} on those inputs, or design them again."
    )


def _arrays(result: ResultData) -> dict[str, Any]:
    run, cases = result.run, {"design": result.response, "no_build": result.baseline}
    cases |= {f"stage{number}": each for number, each in enumerate(result.stage_responses[:-1], 1)}
    return {
        **network_arrays(result.network),
        **{
            f"{case}_{name}": each
            for case in cases
            for name, each in result.program.stored(cases[case]).items()
        },
        "run": np.frombuffer(json.dumps({name: getattr(run, name) for name in _RUN}).encode(), np.uint8),
        "figures": [getattr(run, name) for name in _FIGURES],
        "history": np.reshape(run.history, (-1, len(Step._fields))),
    }
