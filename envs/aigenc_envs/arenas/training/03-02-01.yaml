# A wall between the agent and the food.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: -1, y: 0, z: 5}
      rotations: [0]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 20, y: 0, z: 20}
      rotations: [0]
      sizes:
      - !Vector3 {x: 16, y: 3, z: 1}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 32}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
  1: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 6, y: 0, z: -1}
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 20, y: 0, z: 14}
      rotations: [0]
      sizes:
      - !Vector3 {x: 1, y: 3, z: 28}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 33, y: 0, z: -1}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
