# Food rolls out of sight behind a wall.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 5}
      rotations: [0]
      frozenAgentDelays: [2]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 30, y: 0, z: 22}
      rotations: [0]
      sizes:
      - !Vector3 {x: 16, y: 3, z: 1}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 14, y: 0, z: 28}
      rotations: [90]
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
  1: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 5}
      rotations: [0]
      frozenAgentDelays: [2]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 10, y: 0, z: 22}
      rotations: [0]
      sizes:
      - !Vector3 {x: 16, y: 3, z: 1}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 26, y: 0, z: 28}
      rotations: [270]
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
