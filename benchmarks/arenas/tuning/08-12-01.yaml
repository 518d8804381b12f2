# The lights go out for a long time soon after the food is seen.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 2.25
    blackouts: [12, 200]
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 32, y: 0, z: 6}
      rotations: [340]
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 14, y: 0, z: 24}
      sizes:
      - !Vector3 {x: 3, y: 3, z: 3}
