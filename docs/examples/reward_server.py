"""A reward model behind POST /compute, in an environment of its own: python reward_server.py [PORT]

It needs torch, transformers and Pillow, and nothing of judgelake. Put your own model in `rewards`.
"""

import base64
import io
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

NAME = "google/siglip-base-patch16-224"
model, processor = AutoModel.from_pretrained(NAME).eval(), AutoProcessor.from_pretrained(NAME)


def rewards(prompts: list[str], images: list[Image.Image]) -> list[float]:
    inputs = processor(text=prompts, images=images, padding="max_length", truncation=True, return_tensors="pt")
    with torch.inference_mode():
        return list(model(**inputs).logits_per_image.diagonal().tolist())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        images = [Image.open(io.BytesIO(base64.b64decode(image))).convert("RGB") for image in body["image"]]
        reply = json.dumps({"rewards": rewards(body["prompt"], images)}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8700), Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
