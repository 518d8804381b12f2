# The lights go out while food rolls behind a screen.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 1.3
    blackouts: [22, 60]
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 4}
      rotations: [0]
      frozenAgentDelays: [3]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 31, y: 0, z: 24}
      - !Vector3 {x: 9, y: 0, z: 24}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 18, y: 3, z: 1}
      - !Vector3 {x: 10, y: 3, z: 1}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 14, y: 0, z: 32}
      rotations: [90]
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
