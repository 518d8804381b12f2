# Small rolling food, and a rolling bad goal.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 2}
      rotations: [0]
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: -1, y: 0, z: 25}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
    - !Item
      name: BadGoalBounce
      positions:
      - !Vector3 {x: -1, y: 0, z: 32}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
