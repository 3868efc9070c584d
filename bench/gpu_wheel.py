"""Runs the installed example wheel. Prints a digest of its result, and the kernels that a profiler sees."""

import hashlib

import imaging
import torch

signal = torch.randn(1_000_003, generator=torch.Generator().manual_seed(1)).cuda()
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
    result = imaging.enhance(signal)
    torch.cuda.synchronize()

# Two builds that both did nothing would agree too.
padded = torch.cat([signal[:1], signal, signal[-1:]])
smooth = 0.27 * padded[:-2] + 0.46 * signal + 0.27 * padded[2:]
torch.testing.assert_close(result, torch.tanh(1.7 * smooth) * torch.exp(-0.1 * smooth))

print("digest", hashlib.sha256(result.cpu().numpy().tobytes()).hexdigest())
for event in profile.events():
    if event.device_type == torch.autograd.DeviceType.CUDA:
        print("kernel", event.name)
