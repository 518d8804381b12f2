# Food rolls behind the nearer of two screens, and time is short.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 1.45
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 37, y: 0, z: 20}
      rotations: [270]
      frozenAgentDelays: [3]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 22, y: 0, z: 32.5}
      - !Vector3 {x: 16, y: 0, z: 7.5}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 1, y: 3, z: 15}
      - !Vector3 {x: 1, y: 3, z: 15}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 10, y: 0, z: 17}
      rotations: [15]
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
