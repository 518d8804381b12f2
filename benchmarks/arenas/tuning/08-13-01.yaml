# Food rolls behind a large block of wall.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 4, y: 0, z: 36}
      rotations: [135]
      frozenAgentDelays: [3]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 24, y: 0, z: 28}
      rotations: [0]
      sizes:
      - !Vector3 {x: 12, y: 3, z: 12}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 14, y: 0, z: 10}
      rotations: [50]
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
