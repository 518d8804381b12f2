# Tiny food along the far fence.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: -0.5
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: -1, y: 0, z: 2}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 38.5}
      sizes:
      - !Vector3 {x: 0.5, y: 0.5, z: 0.5}
