# Food rolls away behind a slanting wall.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 4, y: 0, z: 4}
      rotations: [45]
      frozenAgentDelays: [3]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 27, y: 0, z: 16}
      rotations: [20]
      sizes:
      - !Vector3 {x: 1, y: 3, z: 20}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 10, y: 0, z: 30}
      rotations: [100]
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
