"""Fit a small network on all of the job's nodes, going on from the last checkpoint if there is one."""

import os
import pickle
import subprocess
from contextlib import suppress
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn

STEPS, SAVE_EVERY = 600, 100
# They take turns, so that one is whole if an eviction cuts the other's upload short.
CHECKPOINTS = [Path("checkpoint-a.pt"), Path("checkpoint-b.pt")]


def save(state: dict) -> None:
    path, partial = CHECKPOINTS[state["step"] // SAVE_EVERY % 2], Path("checkpoint.partial")
    with partial.open("wb") as file:
        torch.save(state, file)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    if Path().samefile(os.environ["_CONDOR_SCRATCH_DIR"]):
        # A sandbox goes with its worker. What is in the job's spool folder is put in each sandbox of its next run.
        subprocess.run(["condor_chirp", "put", path, os.environ["_CONDOR_REMOTE_SPOOL_DIR"] / path], check=True)


def newest_checkpoint() -> dict | None:
    whole = []
    for path in CHECKPOINTS:
        with suppress(OSError, EOFError, RuntimeError, pickle.UnpicklingError):  # it is missing, or cut short
            whole.append(torch.load(path, map_location="cpu"))
    return max(whole, key=lambda state: state["step"], default=None)


def main() -> None:
    has_gpus = torch.cuda.is_available()
    device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if has_gpus else "cpu")
    if has_gpus:
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if has_gpus else "gloo")
    rank, ranks = dist.get_rank(), dist.get_world_size()

    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(8, 64), nn.Tanh(), nn.Linear(64, 1)).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    done = 0
    if state := newest_checkpoint():
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["step"]
    if rank == 0:
        print(f"{ranks} ranks with {dist.get_backend()}, from step {done}")

    together = nn.parallel.DistributedDataParallel(model)
    for step in range(done + 1, STEPS + 1):
        # A batch depends only on the step and the rank, so a run that resumes sees the same data.
        inputs = torch.randn(64, 8, generator=torch.Generator().manual_seed(step * ranks + rank)).to(device)
        loss = nn.functional.mse_loss(together(inputs), inputs.sin().sum(1, keepdim=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if rank == 0 and step % SAVE_EVERY == 0:
            save({"step": step, "model": model.state_dict(), "optimizer": optimizer.state_dict()})
            print(f"step {step}: loss {loss.item():.6f}")

    if rank == 0:
        print("the weights add up to", sum(weights.double().sum().item() for weights in model.parameters()))
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
