#!/bin/sh
# Makes the README's two pictures. It needs the box2d and video extras, and no screen.
set -e
images=$(dirname "$0")
runs=$(mktemp -d)
trap 'rm -r "$runs"' EXIT

for agent in dqfd dqn; do
    for seed in 101 102 103; do
        kerasrl train lunar_lander/$agent --steps 100000 --seed $seed --out "$runs/$agent-$seed"
    done
done
kerasrl plot "$runs" --out "$images/dqfd-and-dqn.png" --overwrite
kerasrl watch "$runs/dqfd-101" --seed 0 --out "$images/lander.gif" --overwrite
