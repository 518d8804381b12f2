# The lights go out for good soon after the food is seen.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 2
    blackouts: [12]
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 8, y: 0, z: 8}
      rotations: [20]
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 24, y: 0, z: 24}
      sizes:
      - !Vector3 {x: 3, y: 3, z: 3}
