# The lights go out.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    blackouts: [10, 25, 45, 60]
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 5}
      rotations: [0]
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 25}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
  1: !Arena
    timeLimit: 250
    passMark: 0
    blackouts: [-20]
    items:
    - !Item
      name: GoodGoal
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
