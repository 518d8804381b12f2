# The agent starts in a transparent cup, facing its closed end.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 18}
      rotations: [0]
    - !Item
      name: WallTransparent
      positions:
      - !Vector3 {x: 20, y: 0, z: 22}
      - !Vector3 {x: 15, y: 0, z: 15.75}
      - !Vector3 {x: 25, y: 0, z: 15.75}
      rotations: [0, 0, 0]
      sizes:
      - !Vector3 {x: 10.5, y: 3, z: 0.5}
      - !Vector3 {x: 0.5, y: 3, z: 12}
      - !Vector3 {x: 0.5, y: 3, z: 12}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 33}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
