# Food rolls behind the right of two screens, and time is short.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 1.45
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 37}
      rotations: [180]
      frozenAgentDelays: [3]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 7, y: 0, z: 22}
      - !Vector3 {x: 33, y: 0, z: 22}
      - !Vector3 {x: 13.5, y: 0, z: 17.5}
      - !Vector3 {x: 26.5, y: 0, z: 17.5}
      rotations: [0, 0, 0, 0]
      sizes:
      - !Vector3 {x: 14, y: 3, z: 1}
      - !Vector3 {x: 14, y: 3, z: 1}
      - !Vector3 {x: 1, y: 3, z: 8}
      - !Vector3 {x: 1, y: 3, z: 8}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 23, y: 0, z: 5}
      rotations: [285]
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
