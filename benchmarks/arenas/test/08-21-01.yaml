# Food rolls behind the left of two screens, and time is short.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 1.45
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 3}
      rotations: [0]
      frozenAgentDelays: [3]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 8, y: 0, z: 20}
      - !Vector3 {x: 32, y: 0, z: 20}
      - !Vector3 {x: 15.5, y: 0, z: 24}
      - !Vector3 {x: 24.5, y: 0, z: 24}
      rotations: [0, 0, 0, 0]
      sizes:
      - !Vector3 {x: 16, y: 3, z: 1}
      - !Vector3 {x: 16, y: 3, z: 1}
      - !Vector3 {x: 1, y: 3, z: 7}
      - !Vector3 {x: 1, y: 3, z: 7}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 22, y: 0, z: 36}
      rotations: [255]
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
