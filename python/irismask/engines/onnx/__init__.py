"""The onnx engine: Caffe's deploy nets, translated to ONNX in memory and run by ONNX Runtime."""

import os

# irismask handles biometric data. ONNX Runtime sends telemetry unless it finds this when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
